"""A whole fit as users run it: choosing the fitter, the result and its folder, and folders of images."""
