"""The optional LLM. Every request passes through `gate`, which checks consent and the cap."""
