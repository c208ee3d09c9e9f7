// Wine 8 fails a connection whose TCP keep-alive is set before it opens, as `fetch` does.
require("node:net").Socket.prototype.setKeepAlive = function () {
  return this;
};
