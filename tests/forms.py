"""One clip, written in the forms that archives really hold."""

from dataclasses import dataclass, field
from fractions import Fraction

import av
import cv2
import numpy as np

FAST = {"preset": "ultrafast", "crf": "17"}
HEVC = {"preset": "ultrafast", "x265-params": "log-level=error:crf=17"}
PQ, HLG, BT2020 = 16, 18, 9


@dataclass(frozen=True)
class Form:
    suffix: str = "mp4"
    codec: str = "h264"
    options: dict = field(default_factory=lambda: FAST)
    pixels: str = "yuv420p"
    fps: Fraction = Fraction(25)
    size_px: tuple = (1280, 720)
    bars_px: tuple = (0, 0)
    aspect: Fraction = Fraction(1)
    rotation: int = 0
    start_s: int = 0
    variable: bool = False
    interlaced: bool = False
    transfer: int | None = None


FORMS = {
    "50_fps": Form(fps=Fraction(50)),
    "59.94_fps": Form(fps=Fraction(60000, 1001)),
    "variable_fps": Form(fps=Fraction(50), variable=True),
    "480p": Form(size_px=(854, 480)),
    "4k": Form(size_px=(3840, 2160)),
    "rotated": Form("mov", rotation=90),
    "interlaced": Form(
        "ts", options={"preset": "veryfast", "crf": "17", "flags": "+ildct+ilme"}, size_px=(1920, 1080), interlaced=True
    ),
    "interlaced_sd": Form(
        "mpg",
        "mpeg2video",
        {"b": "12M", "flags": "+ildct+ilme"},
        size_px=(720, 576),
        aspect=Fraction(64, 45),
        interlaced=True,
    ),
    "non_square_pixels": Form(size_px=(960, 720), aspect=Fraction(4, 3)),
    "letterbox": Form(size_px=(1280, 720), bars_px=(0, 120)),
    "bars_all_round": Form(size_px=(1280, 720), bars_px=(320, 180)),
    "hevc_10_bit": Form("mkv", "hevc", HEVC, "yuv420p10le"),
    "hdr_pq": Form("mkv", "hevc", HEVC, "yuv420p10le", transfer=PQ),
    "hdr_hlg": Form("mov", "hevc", HEVC, "yuv420p10le", transfer=HLG),
    "vp9": Form("webm", "libvpx-vp9", {"deadline": "realtime", "cpu-used": "8", "b": "6M"}),
    "av1": Form("mkv", "libsvtav1", {"preset": "12", "crf": "22"}),
    "mjpeg": Form("avi", "mjpeg", {"b": "40M"}, "yuvj422p"),
    "mxf": Form("mxf", "mpeg2video", {"b": "25M", "bf": "2"}, "yuv422p"),
    "late_ts": Form("ts", start_s=3600),
    "b_frames": Form(options=FAST | {"x264-params": "bframes=16:b-adapt=0"}),
    "open_gop": Form(options=FAST | {"x264-params": "open-gop=1:keyint=24:bframes=3"}),
}


def as_hdr(rgb, transfer):
    """As ITU-R BT.2408 puts standard pictures into HDR: in BT.2020's colours, with white at 203 nits."""
    to_2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]])
    light = np.linspace(0, 1, 65536)
    if transfer == PQ:
        power = (light * 203 / 10000) ** 0.1593
        curve = ((0.8359 + 18.8516 * power) / (1 + 18.6875 * power)) ** 78.8438
    else:
        scene = (light * 0.203) ** (1 / 1.2)
        curve = np.where(
            scene < 1 / 12, np.sqrt(3 * scene), 0.17883 * np.log((12 * scene - 0.28467).clip(1e-6)) + 0.55991
        )
    linear = (65535 * np.linspace(0, 1, 256) ** 2.4).astype(np.uint16)[rgb]
    return (65535 * curve).astype(np.uint16)[cv2.transform(linear, to_2020)]


def write_form(folder, name, form, picture_at, duration_s):
    """`picture_at` gives the RGB picture of any time."""
    path = folder / f"{name}.{form.suffix}"
    kept = np.random.default_rng(0).random(int(duration_s * form.fps)) < (0.65 if form.variable else 1)
    kept[0] = True
    with av.open(path, "w") as container:
        stream = container.add_stream(form.codec, form.fps, form.options)
        context, padded_px = stream.cctx, np.add(form.size_px, np.multiply(2, form.bars_px))
        context.pix_fmt = form.pixels
        context.width, context.height = padded_px[:: -1 if form.rotation else 1]
        context.sample_aspect_ratio = form.aspect
        if form.rotation:
            stream.set_display_rotation(form.rotation)
        if form.transfer:
            context.color_trc, context.color_primaries, context.colorspace = form.transfer, BT2020, BT2020
        for index in np.flatnonzero(kept).tolist():
            rgb = cv2.resize(picture_at(index / form.fps), form.size_px, interpolation=cv2.INTER_AREA)
            if form.interlaced:  # The encoders flag the bottom field as the first.
                later = picture_at((index + 0.5) / form.fps)
                rgb[::2] = cv2.resize(later, form.size_px, interpolation=cv2.INTER_AREA)[::2]
            rgb = cv2.copyMakeBorder(rgb, *np.repeat(form.bars_px[::-1], 2), cv2.BORDER_CONSTANT)
            rgb = np.ascontiguousarray(np.rot90(rgb, -form.rotation // 90))
            if form.transfer:
                frame = av.VideoFrame.from_ndarray(as_hdr(rgb, form.transfer), "rgb48le")
                frame = frame.reformat(format=form.pixels, dst_colorspace="BT2020")
            else:
                frame = av.VideoFrame.from_ndarray(rgb, "rgb24")
            frame.pts, frame.time_base = index + round(form.start_s * form.fps), 1 / form.fps
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path
