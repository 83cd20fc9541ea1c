"""What manifests and checklists share: headers, the column of species, and Darwin Core."""
