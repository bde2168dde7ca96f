"""Problems and imported revisions, from the files that publishers and users provide."""
