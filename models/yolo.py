"""Ultralytics, imported so that it sends no analytics, installs nothing and runs no pickled code."""

import os

os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", ULTRALYTICS_SAFE_LOAD="true", YOLO_VERBOSE="false")

from ultralytics.engine.results import Boxes
from ultralytics.nn.tasks import DetectionModel
from ultralytics.trackers.byte_tracker import BYTETracker
from ultralytics.utils.loss import v8DetectionLoss

__all__ = ["BYTETracker", "Boxes", "DetectionModel", "v8DetectionLoss"]
