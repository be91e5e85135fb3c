"""What surrounds every page: the header, the navigation, the home page and the management of studies."""
