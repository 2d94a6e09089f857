"""The optional LLM. Every request passes through `llm_client`, which checks consent and the cap."""
