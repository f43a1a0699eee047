"""Code that runs inside an agent's process. It never imports Django."""
