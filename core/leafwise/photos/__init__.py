"""What comes with a photo and can be checked without decoding it. The API imports these."""
