"""The networks that embed a picture, and where their weights come from."""
