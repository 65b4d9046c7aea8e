"""`sample` and `estimate`, which count each image or video and match no boxes."""
