name: sentence-transformers/all-MiniLM-L6-v2  # the paper's
