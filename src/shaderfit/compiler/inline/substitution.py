"""Replacing expressions in a program, in place."""

from .. import tree
from ..tree import Expression, Program


def substitute(replacements: dict[Expression, Expression], program: Program) -> None:
    """A constant that comes to depend on a uniform becomes an ordinary variable."""

    def rebuilt(part: Expression) -> Expression:
        if part in replacements:
            return replacements[part]
        part.operands = [rebuilt(operand) for operand in part.operands]
        part.__post_init__()
        return part

    def rebuild(statement: tree.Statement) -> tree.Statement:
        match statement:
            case Expression():
                return rebuilt(statement)
            case tree.Declare() | tree.Jump() if statement.value is not None:
                statement.value = rebuilt(statement.value)
                if isinstance(statement, tree.Declare) and not statement.value.constant:
                    statement.variable.value = None
            case tree.Block():
                statement.statements = [rebuild(inner) for inner in statement.statements]
            case tree.If():
                statement.condition = rebuilt(statement.condition)
                for branch in filter(None, (statement.yes, statement.no)):
                    rebuild(branch)
            case tree.Repeat():
                statement.start = [rebuild(inner) for inner in statement.start]
                statement.condition = statement.condition and rebuilt(statement.condition)
                statement.step = statement.step and rebuilt(statement.step)
                rebuild(statement.body)
            case tree.Switch():
                statement.selector = rebuilt(statement.selector)
                for case in statement.cases:
                    rebuild(case.body)
        return statement

    bodies: list[tree.Statement] = [function.body for function in program.functions if function.body]
    for statement in (*program.globals, *bodies):
        rebuild(statement)
