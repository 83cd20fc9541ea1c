"""What tells a photo of a plant from any other."""

# A photo shows no plant if one of THINGS fits it better than all of PLANTS and every species.
PLANTS = (
    "a photo of a plant.",
    "a photo of a tree.",
    "a photo of a shrub.",
    "a photo of a leaf.",
    "a photo of a leaf on a sheet of paper.",
    "a photo of a leaf in a hand.",
    "a silhouette of a leaf.",
    "a drawing of a leaf.",
    "a photo of conifer needles.",
    "a photo of a pine needle on a sheet of paper.",
    "a photo of a twig with buds.",
    "a photo of flowers.",
    "a photo of the fruit or seeds of a tree.",
    "a photo of the bark of a tree.",
    "a herbarium specimen.",
)
THINGS = (
    "a photo of an animal.",
    "a photo of a dog.",
    "a photo of a cat.",
    "a photo of a person.",
    "a photo of a room.",
    "a photo of furniture.",
    "a photo of a vehicle.",
    "a photo of a building.",
    "a photo of a shop.",
    "a photo of a meal.",
    "a photo of clothes or shoes.",
    "a photo of a machine or a tool.",
    "a photo of a household object.",
    "a screenshot or a page of text.",
)
