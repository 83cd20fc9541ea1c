"""The segmenters of Reul, Toepfer and Puppe (2016), as published."""
