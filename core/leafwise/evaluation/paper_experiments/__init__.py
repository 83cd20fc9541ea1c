"""The experiments of Reul, Toepfer and Puppe (2016), and their figures beside ours."""
