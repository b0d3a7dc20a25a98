"""Work on label images. Each folder is one job, and the files beside them serve all."""
