"""The models and experiments of Reul, Toepfer and Puppe (2016)."""
