"""A project's past: chats, and commits with real messages."""

from lorewell.memory.repo_history.commit_index import follow_history
from support import git, write
from support.agents import Agent

ERRANDS = ("login form", "search box", "mail footer", "dark theme", "avatar upload", "site map")


def chat(memory, *turns, files=(), days=1):
    """A session of prompts and answers, whose first turn changes the files. Returns its name."""
    agent = Agent(memory)
    for prompt, answer in zip(turns[::2], turns[1::2], strict=True):
        agent.prompt(prompt)
        for file in files if prompt == turns[0] else ():
            agent.tool("Edit", f"{agent.cwd}/{file}")
        agent.stop(answer)
    agent.end()
    memory.wiki.clock.advance(days=days)
    return agent.session[-8:]


def commit(repo, message, files):
    write(repo, files)
    git(repo, "add", "--", *files)
    git(repo, "commit", "-qm", message)
    return git(repo, "rev-parse", "HEAD")[:7]


def errands(memory, repo):
    """Other work, among which a record has to stand out."""
    for name in ERRANDS:
        file = f"src/{name.split()[0]}.py"
        chat(memory, f"Rework the {name}", f"The {name} is reworked.", files=[file])
        commit(repo, f"Rework the {name}", {file: name})
    follow_history(memory.next_request())


def begun(memory, host="codex"):
    agent = Agent(memory, host)
    agent.start()
    return agent
