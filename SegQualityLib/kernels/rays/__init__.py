"""The ray core: where parallel rays cross meshes, and the volumes that follow."""
