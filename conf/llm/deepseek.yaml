# Any model that litellm knows. The key is read from the provider's usual variable, here DEEPSEEK_API_KEY.
model: deepseek/deepseek-v4-pro
api_base: null
api_key_env: null   # the name of another environment variable that holds the key
concurrency: 8
timeout: 300        # seconds for one request
attempts: 6         # on 429, 5xx and time-outs
backoff: 2.0        # seconds before the second attempt; it doubles from there
reasks: 2           # after a reply that can't be read
max_tokens: null
temperature: null
