"""A reader's table of counts: of MaxN by video, or of animals by image."""
