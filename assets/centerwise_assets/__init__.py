"""Styles, icons and scripts. The dashboard serves every .css and .js file here, in alphabetical order."""
