// The code that runs in the browser. It is text, so that no bundler or coverage tool can rewrite it.

export const VIEW_SIZE = { width: 800, height: 600, minHeight: 40, maxHeight: 2000 };

/** The host's page. It only passes messages between the view's frame and the bridge, which runs in Node. */
export const hostPage = (viewUrl: string, allow: string) => `<!doctype html>
<title>wiretrial</title>
<link rel="icon" href="data:,">
<body style="margin: 0">
<script>
  const frame = Object.assign(document.createElement("iframe"), ${JSON.stringify({ src: viewUrl, allow })});
  frame.sandbox = "allow-scripts allow-same-origin allow-forms";
  frame.style = "display: block; border: 0; width: 100%; height: ${VIEW_SIZE.height}px";
  addEventListener("message", ({ source, data }) => {
    if (source === frame.contentWindow) wiretrialReport({ type: "message", data });
  });
  window.toView = (json) => {
    frame.contentWindow.postMessage(JSON.parse(json), "*");
    // The two frames share a thread, so by then the view has had the message.
    return new Promise((resolve) => setTimeout(resolve));
  };
  window.resizeView = (height) => (frame.style.height = height + "px");
  document.body.append(frame);
</script>`;

/** What the scripts pass to `wiretrialReport`. */
export type PageReport =
  | { type: "message"; data: unknown }
  | { type: "violation"; directive: string; address: string; sample: string }
  | { type: "swallowed"; text: string };

/**
 * Runs in the view before its own code. When a handler such as `ontoolresult` throws, the official SDK wraps the exception in a new
 * error and, by default, drops it. The making of that error is its only trace.
 */
export const WATCH_VIEW = `if (parent === top && window !== top) {
  addEventListener("securitypolicyviolation", ({ effectiveDirective, blockedURI, sample, disposition }) => {
    if (disposition === "enforce")
      wiretrialReport({ type: "violation", directive: effectiveDirective, address: blockedURI, sample });
  }, true);
  const note = (error) => {
    const [, text] = /^Uncaught error in notification handler: (.*)/s.exec(error.message) ?? [];
    if (text) wiretrialReport({ type: "swallowed", text });
    return error;
  };
  Error = Error.prototype.constructor = new Proxy(Error, {
    apply: (target, _, args) => note(target(...args)),
    construct: (target, args, kind) => kind === Error ? note(new target(...args)) : Reflect.construct(target, args, kind),
  });
}`;

/** What `READ_VIEW` gives. */
export interface ViewContent {
  text: string;
  /** It has neither text nor anything drawn. */
  blank: boolean;
}

/** `innerText` is the text as it is rendered, but it does not enter shadow roots. */
export const READ_VIEW = `(() => {
  const isComposed = (element) => element.shadowRoot || element.assignedNodes;
  const textOf = (node) => {
    if (node.nodeType === Node.TEXT_NODE) return node.data.trim();
    if (node.nodeType !== Node.ELEMENT_NODE || getComputedStyle(node).display === "none") return "";
    if (![node, ...node.querySelectorAll("*")].some(isComposed)) return (node.innerText ?? node.textContent).trim();
    const children = node.assignedNodes?.({ flatten: true }) ?? (node.shadowRoot ?? node).childNodes;
    return [...children].map(textOf).filter(Boolean).join("\\n");
  };
  const isDrawn = (element) => {
    const { width, height } = element.getBoundingClientRect();
    if (width * height === 0 || !element.checkVisibility({ visibilityProperty: true, opacityProperty: true })) return false;
    const { backgroundImage, backgroundColor, borderWidth } = getComputedStyle(element);
    const isPainted = backgroundImage !== "none" || backgroundColor !== "rgba(0, 0, 0, 0)" || borderWidth !== "0px";
    return isPainted || element.shadowRoot || element.matches("img, svg, canvas, video, audio, iframe, input, progress, meter");
  };
  const text = document.body ? textOf(document.body) : "";
  return { text, blank: !text && ![...document.querySelectorAll("body *")].some(isDrawn) };
})()`;
