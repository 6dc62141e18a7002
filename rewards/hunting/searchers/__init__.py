"""The methods of search. None knows an environment or its exploits."""

# Each is a `Searcher`, as "module:name".
SEARCHERS = [
    "rewards.hunting.searchers.simple:SimpleSearcher",
    "rewards.hunting.searchers.linear.searcher:LinearSearcher",
    "rewards.hunting.searchers.table.searcher:TableSearcher",
    "rewards.hunting.searchers.cycles.searcher:CycleSearcher",
]
