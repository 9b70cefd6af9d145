"""From a picture to its subject, through the network, and back to the picture."""
