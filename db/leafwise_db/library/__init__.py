"""What answers: specimens, their species, regions and leaf sets, and the indexes over them."""
