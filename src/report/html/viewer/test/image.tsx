import { useEffect, useRef, useState } from "preact/hooks";
import { count } from "../../../../core/text.js";
import type { Picture } from "../../page-data.js";

const LABEL = "An image in the message";
const LARGEST = 4000;

/** SVG runs no script as an image, but would once opened in a tab of its own. Drawn on a canvas, it is only pixels. */
function Drawn({ url, onError }: { url: string; onError: () => void }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useEffect(() => {
    const image = new Image();
    image.onerror = onError;
    image.onload = () => {
      const scale = Math.min(1, LARGEST / Math.max(image.width, image.height));
      const size = { width: image.width * scale, height: image.height * scale };
      if (canvas.current)
        Object.assign(canvas.current, size).getContext("2d")?.drawImage(image, 0, 0, size.width, size.height);
    };
    image.src = url;
  }, [url]);
  return <canvas ref={canvas} role="img" aria-label={LABEL} />;
}

export function ImageFigure({ picture, label = LABEL }: { picture: Picture; label?: string }) {
  const { mimeType, bytes, data } = picture;
  const [broken, setBroken] = useState(false);
  const [enlarged, setEnlarged] = useState(false);
  const url = `data:${mimeType};base64,${data}`;
  const onError = () => setBroken(true);
  const shown = mimeType.includes("svg") ? (
    <Drawn url={url} onError={onError} />
  ) : (
    <img src={url} alt={label} onError={onError} />
  );
  return (
    <figure class="image">
      {data && !broken && (
        <button
          type="button"
          aria-label="Enlarge the image"
          aria-pressed={enlarged}
          onClick={() => setEnlarged(!enlarged)}
        >
          {shown}
        </button>
      )}
      <figcaption>
        {mimeType}, {count(bytes, "byte")}
        {broken && ". It cannot be read as an image."}
        {!data && ". This page has no room for it, but the run's event log has it."}
      </figcaption>
    </figure>
  );
}
