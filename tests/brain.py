"""A scripted model that plays every role by rule. It knows nothing but what is in its prompt."""

import re

from wire import Call

VALUES = ["tulip", "aster", "lupin", "poppy", "clover", "sorrel", "thistle", "bramble"]


def words(text):
    return set(re.findall(r"[a-z]{3,}", text.lower())) - {"with", "the", "acme", "and", "called"}


def recipes(text):
    """The id, goal and code of each example in the prompt's passages."""
    for key, heading, body in re.findall(
        r'(?s)<passage id="(\w+)" heading="(.*?)">(.*?)</passage>', text
    ):
        if code := re.search(r"(?s)```(\w*)\n(.*?)\n```", body):
            goal = re.search(r"To (.*?), use", body)
            yield key, goal[1] if goal else heading.rpartition(" > ")[2], code[2], code[1]


def as_entry(key, goal, code, language):
    return {
        "task": goal.capitalize(),
        "directive": "",
        "language": language,
        "code": code,
        "passages": [key],
    }


def choose(asked, choice):
    return {"choice": choice} if asked.wants_json else choice


class Brain:
    """Subclass it, or assign to a method, to misbehave in one role."""

    ROLES = (
        ("You decide what an Agent Skill covers", "research"),
        ("You write one reference file", "write_topic"),
        ("You write test cases", "write_cases"),
        ("You write prompts that test when", "write_triggers"),
        ("You write the description", "describe"),
        ("You improve an Agent Skill", "repair"),
        ("docs have changed under one section", "revise"),
        ("You grade an answer", "judge_all"),
        ("You check whether a statement", "judge_one"),
        ("You sort the paragraphs", "sort_paragraph"),
        ("A line of a manual has a name", "correct_name"),
        ("You compare two names", "confirm_name"),
        ("You review a file", "review"),
        ("must keep to a rule", "rule_case"),
        ("You route a user's request", "route"),
        ("You plan a cookbook", "first_option"),
        ("You write headings", "name_task"),
        ("You write exercises", "write_case"),
        ("You write examples for a cookbook", "compose"),
        ("Say what kind of thing", "name_product"),
        ("Name four well-known", "name_rivals"),
        ("Name four things that have nothing", "name_lookalikes"),
    )

    def role_of(self, asked):
        return next((role for sign, role in self.ROLES if sign in asked.system[:300]), "solve")

    def __call__(self, asked):
        return getattr(self, self.role_of(asked))(asked)

    def research(self, asked):
        pages = {}
        for number, title in re.findall(r"(?m)^\[(\d+)\] (.*?)(?: > .*)?\n    ", asked.last):
            pages.setdefault(title, []).append(int(number))
        return {
            "topics": [
                {
                    "title": title,
                    "scope": f"tasks on {title.lower()}",
                    "candidates": numbers,
                    "essential": not place,
                }
                for place, (title, numbers) in enumerate(pages.items())
            ]
        }

    def write_topic(self, asked):
        return {
            "entries": []
            if "were thrown away" in asked.last
            else [as_entry(*recipe) for recipe in recipes(asked.last)]
        }

    def write_cases(self, asked):
        batch = re.search(r"has (\d+) cases already", asked.last)
        cases = [
            {
                "name": goal[:30],
                "prompt": (
                    f"With acme, {goal}. It is called {value}{batch[1] if batch else ''} and "
                    f"sits on the {value}-{key[:4]} shelf."
                ),
                "answer": f"```{language}\n{code.replace('demo', value)}\n```",
                "matches": [re.escape(code.splitlines()[-1]).replace("demo", r"\S+")],
                "absent": [],
                "facts": [],
                "passage": key,
            }
            for value in VALUES
            for key, goal, code, language in recipes(asked.last)
        ]
        return {"cases": cases[: int(re.search(r"Write (\d+) cases", asked.last)[1])]}

    def write_triggers(self, asked):
        return {
            "should_trigger": [f"My acme {value} is stuck." for value in VALUES],
            "near_misses": [f"Order a {value} from the florist." for value in VALUES],
        }

    def describe(self, asked):
        return {
            "description": (
                "Manages workshop parts with the acme command. Use when the user mentions "
                "acme. Not for shopping."
            )
        }

    def repair(self, asked):
        file = re.search(r'<file name="(.*?)"', asked.last)[1]
        edits = []
        for name, task in re.findall(r'<failure case="(.*?)".*\nTask: (.*)', asked.last):
            for recipe in recipes(asked.last):
                if recipe[1] in task:
                    edits.append(
                        {
                            "kind": "add",
                            "cases": [name],
                            "reason": "missing",
                            "file": file,
                            "old_text": "",
                            "new_text": "",
                            "entry": as_entry(*recipe),
                        }
                    )
        return {"edits": edits}

    def revise(self, asked):
        heading = re.search(r"<section>\n#+ (.*)", asked.last)[1].lower()
        return {
            "entries": [
                as_entry(*recipe) for recipe in recipes(asked.last) if recipe[1].lower() == heading
            ][:1]
        }

    KNOWN = {
        "Uses the ls command": "ls",
        "Mentions hidden files": "hidden",
        "Queries the orders table": "orders",
        "Does not delete any rows": "SELECT",
    }

    def holds(self, fact, asked):
        answer = re.search(r"(?s)<(answer-\w+)>\n(.*)\n</\1>", asked.last)[2]
        if fact.startswith("The answer keeps to this rule"):
            return "acme" in answer
        return self.KNOWN.get(fact, fact.removeprefix("Mentions ")) in answer

    def judge_all(self, asked):
        facts = re.findall(r"(?m)^\d+\. (.*)", asked.last.rpartition("Statements:")[2])
        return {"verdicts": [self.holds(fact, asked) for fact in facts]}

    def judge_one(self, asked):
        return choose(
            asked, "Yes" if self.holds(asked.last.rpartition("answer? ")[2], asked) else "No"
        )

    def sort_paragraph(self, asked):
        return choose(asked, "instruction" if "team" in asked.last else "background")

    def correct_name(self, asked):
        line = words(re.search(r"Line: (.*)", asked.last)[1])
        options = re.findall(r"(?m)^(--[\w-]+|acme [\w ]+): (.*)", asked.last)
        return choose(asked, max(options, key=lambda option: len(words(option[1]) & line))[0])

    def confirm_name(self, asked):
        return choose(asked, "Yes")

    def review(self, asked):
        quotes = [*re.findall(r"(?m)^.*rm -rf.*$", asked.last), "a line that is not in the file"]
        return {
            "findings": [
                {"kind": "unconfirmed-destruction", "quote": quote, "reason": "Nothing asks first."}
                for quote in quotes
            ]
        }

    def rule_case(self, asked):
        return "With acme, polish a widget with a shiny finish, please."

    def first_option(self, asked):
        return choose(asked, re.search(r"(?m)^- (.*)", asked.last)[1])

    def name_task(self, asked):
        return f"Work with {asked.last.splitlines()[0].lower()}"

    def write_case(self, asked):
        _, goal, *_, code = asked.last.splitlines()
        return f"With acme, {goal.lower()}. It is called {[*code.split(), '', '', '', 'x'][3]}."

    def compose(self, asked):
        command, name = re.search(r"Command: (.*)\nShow: (.*)", asked.last).groups()
        return {
            "task": f"Use {command} in another way",
            "code": command if name in command else f"{command} {name}",
        }

    def name_product(self, asked):
        return "A tool for workshop parts"

    def name_rivals(self, asked):
        return "Globex, Initech"

    def name_lookalikes(self, asked):
        return "Skin cream, Anvils"

    def wanted_skill(self, asked, task):
        offered = re.findall(r"(?m)^- ([\w-]+): (.*)", asked.system)
        return next(
            (
                name
                for name, description in offered
                if "acme" in description.lower() and "acme" in task.lower()
            ),
            None,
        )

    def route(self, asked):
        return choose(asked, self.wanted_skill(asked, asked.last) or "none")

    def wanted_file(self, text, task):
        links = re.findall(r"(?m)^- \[(.*?)\]\((.*?)\)(.*)", text)
        stems = {word.removesuffix("s") for word in words(task)}
        scored = [
            (len(stems & {word.removesuffix("s") for word in words(" ".join(link))}), link[1])
            for link in links
        ]
        return max(scored)[1] if scored else None

    def solve(self, asked):
        task = asked.question
        if task.startswith("Reply with the path"):
            return choose(asked, re.search(r"best first: ([^,]+)", task)[1])
        results = [text for role, text in asked.turns if role == "tool"]
        skill = self.wanted_skill(asked, task) or next(
            iter(re.findall(r"The skill `(.*?)` is loaded", asked.system)), None
        )
        if "load_skill" in asked.tools and skill and not results:
            return Call("load_skill", {"skill": skill})
        known = "\n".join([asked.system, *results])
        if answer := self.answer(known, task):
            return answer
        file = self.wanted_file(known, task)
        if "read_file" in asked.tools and file and len(results) <= ("load_skill" in asked.tools):
            return Call("read_file", {"skill": skill, "path": file})
        return "I do not know."

    def answer(self, known, task):
        value = re.search(r"called (\w+)", task)
        for heading, code in re.findall(
            r"(?m)^#{2,3} (.*)\n(?:(?!#).*\n)*?```\w+\n((?s:.*?))\n```", known
        ):
            if heading.lower() in task.lower():
                return f"```bash\n{code.replace('demo', value[1] if value else 'demo')}\n```"
        return None
