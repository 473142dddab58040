"""Packages that read and segment pictures."""

import numpy as np


def use_rapidocr(files):
    from rapidocr import RapidOCR

    found = RapidOCR()(files / "page.png")
    return found.txts, found.scores, found.boxes


def use_ddddocr(files):
    from ddddocr import DdddOcr

    word, page = ((files / name).read_bytes() for name in ("word.png", "page.png"))
    boxes = DdddOcr(det=True, ocr=False, show_ad=False).detection(page)
    return DdddOcr(show_ad=False).classification(word), boxes


def use_nudenet(files):
    """It finds the astronaut's face."""
    from nudenet import NudeDetector

    return NudeDetector().detect(str(files / "astronaut.png"))


def use_rapid_layout(files):
    from rapid_layout import RapidLayout

    found = RapidLayout(conf_thresh=0.3)(str(files / "page.png"))
    return found.class_names, found.scores, np.array(found.boxes)


def use_ultralytics(files):
    from ultralytics import YOLO

    model = YOLO(files / "yolo/detector.onnx", task="detect")
    (found,) = model.predict(files / "astronaut.png", conf=1e-5, max_det=5, verbose=False)
    return found.boxes.xyxyn.numpy(), found.boxes.cls.numpy(), found.boxes.conf.log().numpy()


def use_rembg(files):
    from PIL import Image
    from rembg import new_session, remove

    session = new_session("u2net_custom", model_path=str(files / "matte/model.onnx"))
    mask = remove(Image.open(files / "astronaut.png"), session=session, only_mask=True)
    return np.asarray(mask) / 255
