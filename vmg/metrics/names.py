"""The measures that can be asked for, and the numbers that each gives."""

MEASURES = {
    "psnr": ("psnr",),
    "movie": ("movie",),
    "lpips": ("lpips",),
    "fvd": ("fvd", "fvd_real_clips", "fvd_generated_clips"),
    "beats": ("beat_score", "off_beat", "music_to_joints", "joints_to_music"),
    "variety": ("variety",),
    "seams": ("hidden_seams",),
    "ghosting": ("ghosting", "ghosting_real"),
    "lips": ("lip_sync", "lip_lag", "lip_loudness"),
    "blending": ("linear_blending", "linear_blending_real"),
}
