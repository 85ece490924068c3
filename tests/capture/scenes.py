"""A simulated camera over a counter, and an MJPEG server on loopback."""

import contextlib
import http.server
import threading
import time

import cv2
import numpy as np

from station import synthetic
from station.capture import marker_sheet
from tests.capture.fixtures import pixels_of

FRAME_PX = (1280, 720)
# The corners of the view on the sheet, in mm: askew, and wider at the far side.
VIEW_MM = np.float32([(28, 92), (188, 100), (172, 184), (36, 178)])


def sheet():
    return np.asarray(marker_sheet.page())


def slip(png=None):
    """Paper of the sheet's size and scale, signed in the middle of the view."""
    paper = np.full_like(sheet(), 250)
    ink = cv2.resize(pixels_of(png or synthetic.genuine(0, 0)), None, fx=254 / 256, fy=254 / 256)
    paper[1200 : 1200 + ink.shape[0], 700 : 700 + ink.shape[1]] = np.minimum(ink, 250)
    return paper


def photograph(paper, view_mm=VIEW_MM, blur_px=0.7, seed=0):
    """With perspective, a warm lamp to one side, a lens's dark corners, and noise."""
    corners = np.float32([(0, 0), (1, 0), (1, 1), (0, 1)]) * np.float32(FRAME_PX)
    homography = cv2.getPerspectiveTransform(np.float32(view_mm) * marker_sheet.PX_PER_MM, corners)
    seen = cv2.GaussianBlur(cv2.warpPerspective(paper, homography, FRAME_PX, borderValue=255), (0, 0), blur_px)
    y, x = np.ogrid[-1 : 1 : FRAME_PX[1] * 1j, -1 : 1 : FRAME_PX[0] * 1j]
    lit = (seen * 0.85 + 20) * (0.8 + 0.15 * x) * (1 - 0.12 * (x * x + y * y))
    lit += np.random.default_rng(seed).normal(0, 2, lit.shape)
    return (lit.astype(np.float32)[..., None] * np.float32([1, 0.93, 0.8])).clip(0, 255).astype(np.uint8)


def jpeg(frame):
    return cv2.imencode(".jpg", frame[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()


@contextlib.contextmanager
def mjpeg_server(stream):
    """Gives the address. `stream()` yields each connection's JPEG files, each with the seconds to wait after it."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            with contextlib.suppress(ConnectionError):
                self.send_response(200)
                self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
                self.end_headers()
                for data, pause_s in stream():
                    head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(data)
                    self.wfile.write(head + data + b"\r\n")
                    time.sleep(pause_s)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/stream"
        finally:
            server.shutdown()
