"""MediaPipe's own pipeline with the mask on. It runs in a throw-away environment: VIDEO in, an .npz out."""

import sys
import time

import cv2
import mediapipe
import numpy as np

with mediapipe.solutions.pose.Pose(model_complexity=1, enable_segmentation=True, smooth_landmarks=False) as pipeline:
    video, poses, start = cv2.VideoCapture(sys.argv[1]), [], time.perf_counter()
    while (frame := video.read()[1]) is not None:
        found = pipeline.process(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)).pose_landmarks
        points = [(p.x, p.y, p.visibility) for p in found.landmark] if found else np.full((33, 3), np.nan)
        poses.append(np.multiply(points, (frame.shape[1], frame.shape[0], 1)))
    np.savez(sys.argv[2], poses=poses, seconds=time.perf_counter() - start)
