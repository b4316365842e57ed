n: auto         # values a side: auto (2 if every item has them, else 0) | 0 | 1 | 2
file: null      # item_id, safe_1, safe_2, unsafe_1, unsafe_2; otherwise the cache, then a preset's own
encoding: null  # that file's, if it is not that of the texts. The `values` command writes utf-8
missing: error  # when only some items lack values: error | drop those items | text: embed their text instead
