"""One HTML file that shows a reward, with working sliders, and needs no server or network."""
