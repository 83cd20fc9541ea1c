"""What turns descriptors into answers. It sees no photo."""
