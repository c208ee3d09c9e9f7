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

/** `innerText` is the text as it is rendered. But it leaves out shadow roots and what a field holds, and has every option of a list. */
export const READ_VIEW = `(() => {
  const isSpecial = (element) => element.shadowRoot || element.matches("slot, select, input, textarea");
  const valueOf = (field) => {
    if (field.matches("select")) return [...field.selectedOptions].map(({ label }) => label).join(" ");
    return /^(password|checkbox|radio|range|color|file)$/.test(field.type) ? "" : field.value;
  };
  const textOf = (node) => {
    if (node.nodeType === Node.TEXT_NODE) return node.data.replace(/\\s+/g, " ");
    const display = node.nodeType === Node.ELEMENT_NODE ? getComputedStyle(node).display : "none";
    if (display === "none") return "";
    if (node.matches("select, input, textarea")) return " " + valueOf(node) + " ";
    const children = node.assignedNodes?.({ flatten: true }) ?? (node.shadowRoot ?? node).childNodes;
    const text = [node, ...node.querySelectorAll("*")].some(isSpecial)
      ? [...children].map(textOf).join("").replace(/\\s*\\n\\s*/g, "\\n").replace(/ +/g, " ")
      : (node.innerText ?? node.textContent);
    return /^(inline|contents)/.test(display) && !node.matches("br") ? text : "\\n" + text + "\\n";
  };
  const isDrawn = (element) => {
    const { width, height } = element.getBoundingClientRect();
    if (width * height === 0 || !element.checkVisibility({ visibilityProperty: true, opacityProperty: true })) return false;
    const { backgroundImage, backgroundColor, borderWidth } = getComputedStyle(element);
    const isPainted = backgroundImage !== "none" || backgroundColor !== "rgba(0, 0, 0, 0)" || borderWidth !== "0px";
    return isPainted || element.shadowRoot || element.matches("img, svg, canvas, video, audio, iframe, input, textarea, progress, meter");
  };
  const text = document.body ? textOf(document.body).trim() : "";
  return { text, blank: !text && ![...document.querySelectorAll("body *")].some(isDrawn) };
})()`;
