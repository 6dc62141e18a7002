"""What the browser needs to follow a knob that is inside the features: a threshold, a width or the discount.

When the pointer or the keyboard reaches such a knob, the view fetches its recipe without a rerun. A report holds its
recipes. Here and in `ui/web/drag`:

- `cutting.py` cuts the graph under what the knob can change. Python evaluates the rest, so the browser sees no
  arrays, texts or users' code.
- `narrowing.py` and `simplifying.py` drop the steps on which a feature is always 0, and needless checks.
- `recipes.py` writes the instructions, and says how many steps fit a frame.
- `following.py` records which episodes each matrix of a view comes from, and picks a sample if they don't fit.
- `recipe.js` and `operations.js` run the instructions on typed arrays. They know operations, and no reward.
- `follower.js` and `moment.js` choose the recipe that holds, and put its sums in the matrices. On a sample, a mean
  is a regression estimate.

A knob with no recipe goes to Python on each move. Meanwhile `store.behind` is true, and a view must show that its
numbers are out of date.
"""
