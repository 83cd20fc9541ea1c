"""The networks that embed a picture or a text, and where their weights come from."""
