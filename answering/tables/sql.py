"""Reads a model's SQL into a plan. That SQL is never run, and what a plan cannot express is refused."""

import calendar
import re
from collections.abc import Iterator
from dataclasses import replace

import sqlglot
from sqlglot import exp

from answering.tables.cells import Column, Type
from answering.tables.plan import COUNT, DATE_PARTS, Call, DoubtError, Filter, Plan, Term, is_aggregate, type_of
from answering.tables.table import Table

_STATEMENT = re.compile(r"\bSELECT\b(?:'[^']*'|[^;`]|`(?!``))*", re.IGNORECASE)
_CLAUSES = {"expressions", "from_", "where", "group", "having", "order", "limit", "offset", "distinct"}
_ARITHMETIC: dict[type[exp.Expr], str] = {exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Div: "/"}
_COMPARISONS: dict[type[exp.Expr], str] = {exp.EQ: "in", exp.NEQ: "not in"}
_COMPARISONS |= {exp.GT: ">", exp.GTE: ">=", exp.LT: "<", exp.LTE: "<="}
_OPPOSITES = {"in": "not in", "has": "lacks", "blank": "filled", ">": "<=", "<": ">="}
_OPPOSITES |= {opposite: operator for operator, opposite in _OPPOSITES.items()}
_FORMATS = {"%Y": "year", "%m": "month"}
_FUNCTIONS = {"dayofweek": "weekday", "dayname": "weekday", "monthname": "month"}
_NAMED_PARTS = {"month": list(calendar.month_name), "weekday": ["", *calendar.day_name]}
_TRANSPARENT = (exp.Paren, exp.Alias, exp.Cast, exp.Round, exp.Lower, exp.Upper, exp.Trim, exp.TsOrDsToDate, exp.Date)


def read_plan(reply: str, table: Table) -> Plan:
    statement = _STATEMENT.search(reply)
    try:
        select = sqlglot.parse_one(statement[0].replace("`", '"'), read="sqlite") if statement else None
    except (sqlglot.errors.SqlglotError, RecursionError):
        select = None
    if not isinstance(select, exp.Select):
        raise DoubtError
    return _settled(_Reader(table, select).plan(), table)


class _Reader:
    def __init__(self, table: Table, select: exp.Select) -> None:
        self._table, self._select = table, select
        self._aliases = {each.alias.lower(): each.this for each in select.expressions if each.alias}
        self._extreme: Call | None = None  # that a subquery picks the rows by

    def plan(self) -> Plan:
        clauses = {name: clause for name, clause in self._select.args.items() if clause}
        if clauses.keys() - _CLAUSES or "from_" not in clauses or not isinstance(clauses["from_"].this, exp.Table):
            raise DoubtError
        shown = [self._table.label if each.is_star else self._term(each) for each in clauses["expressions"]]
        conditions = (clauses[name].this for name in ("where", "having") if name in clauses)
        filters = tuple(each for condition in conditions for each in self._filters(condition))
        groups = [self._key(each, shown) for each in clauses["group"].expressions] if "group" in clauses else []
        if "distinct" in clauses and not groups and not any(map(is_aggregate, shown)):
            groups = shown
        plan = Plan(tuple(shown), filters, tuple(groups))
        if "order" in clauses:
            first = clauses["order"].expressions[0]
            plan = replace(plan, order=self._key(first.this, shown), descending=bool(first.args.get("desc")))
            limit = self._literal(clauses["limit"].expression) if "limit" in clauses else None
            skipped = self._literal(clauses["offset"].expression) if "offset" in clauses else 0.0
            if isinstance(limit, float) and isinstance(skipped, float) and 1 <= limit + skipped < 1e6:
                plan = replace(plan, limit=int(limit + skipped))  # the second comes with the first
        if self._extreme and any(is_aggregate(each) and each != self._extreme for each in shown):
            raise DoubtError
        return _ranked_by(plan, self._extreme) if self._extreme else plan

    def _key(self, node: exp.Expr, shown: list[Term]) -> Term:
        return shown[int(node.name) - 1] if node.is_int and 0 < int(node.name) <= len(shown) else self._term(node)

    def _term(self, node: exp.Expr) -> Term:
        if isinstance(node, (*_TRANSPARENT, exp.TsOrDsToTimestamp)):
            return self._term(node.this)
        if isinstance(node, exp.Column):
            return self._column(node.name.lower())
        if node.is_number:
            return float(node.to_py())
        if isinstance(node, exp.Count):
            if isinstance(node.this, exp.Distinct):
                return Call("distinct", (self._term(node.this.expressions[0]),))
            return COUNT
        if isinstance(node, exp.Extract):
            return _call(node.name.lower(), self._term(node.expression))
        if isinstance(node, exp.TimeToStr):
            return _call(_FORMATS.get(node.args["format"].name, ""), self._term(node.this))
        if isinstance(node, exp.DateDiff):
            return _call("-", self._term(node.this), self._term(node.expression))
        if type(node) in _ARITHMETIC:
            return _call(_ARITHMETIC[type(node)], self._term(node.this), self._term(node.expression))
        operands = node.expressions if isinstance(node, exp.Anonymous) else [node.this, *node.expressions]
        if not isinstance(node, exp.Func) or len(operands) != 1 or not isinstance(operands[0], exp.Expr):
            raise DoubtError
        name = node.name.lower() if isinstance(node, exp.Anonymous) else node.key
        operand = self._term(operands[0])
        return operand if name == "julianday" else _call(_FUNCTIONS.get(name, name), operand)

    def _column(self, name: str) -> Term:
        known = self._table.identifiers
        by_name = {column.name.lower(): column for column in known.values()}
        if column := known.get(name) or known.get(f"_{name}") or by_name.get(name):
            return column
        if aliased := self._aliases.pop(name, None):  # taken out meanwhile, since it may refer to itself
            term, self._aliases[name] = self._term(aliased), aliased
            return term
        dates = [column for column in known.values() if column.type is Type.DATE]
        if name in DATE_PARTS and len(dates) == 1:
            return Call(name, (dates[0],))
        raise DoubtError

    def _filters(self, node: exp.Expr) -> Iterator[Filter]:
        node = node.unnest()
        if isinstance(node, exp.And):
            yield from (each for side in node.flatten() for each in self._filters(side))
        elif isinstance(node, exp.Or):
            yield _either([each for side in node.flatten() for each in _one(self._filters(side))])
        elif isinstance(node, exp.Not):
            [negated] = _one(self._filters(node.this))
            yield replace(negated, operator=_OPPOSITES[negated.operator])
        elif isinstance(node, exp.Between):
            for operator, bound in ((">=", "low"), ("<=", "high")):
                yield from _compared(self._term(node.this), operator, [self._literal(node.args[bound])])
        elif isinstance(node, exp.In) and node.expressions:
            yield from _compared(self._term(node.this), "in", list(map(self._literal, node.expressions)))
        elif isinstance(node, exp.Is) and isinstance(node.expression, exp.Null):
            yield Filter(self._term(node.this), "filled" if node.args.get("negate") else "blank")
        elif isinstance(node, exp.Like | exp.ILike):
            words = str(self._literal(node.expression)).replace("%", " ").strip(" -")
            yield from _compared(self._term(node.this), "lacks" if node.args.get("negate") else "has", [words])
        elif type(node) in _COMPARISONS:
            yield from self._comparison(node, _COMPARISONS[type(node)])
        else:
            raise DoubtError

    def _comparison(self, node: exp.Expr, operator: str) -> Iterator[Filter]:
        left, right = node.this, node.expression
        if isinstance(right, exp.Subquery) and isinstance(right.this, exp.Select) and operator == "in":
            inner = _Reader(self._table, right.this).plan()
            extreme = inner.shown[0]
            if not _is_extreme(extreme) or not isinstance(extreme, Call) or extreme.operands != (self._term(left),):
                raise DoubtError
            self._extreme = extreme
            yield from inner.filters
        elif isinstance(left, exp.TimeToStr) and left.args["format"].name == "%Y-%m":
            yield from _compared(self._term(left.this), operator, [self._literal(right)])
        elif right.find(exp.Column) and self._names_a_column(right):
            yield Filter(_call("-", self._term(left), self._term(right)), operator, (0.0,))
        else:
            yield from _compared(self._term(left), operator, [self._literal(right)])

    def _names_a_column(self, node: exp.Expr) -> bool:
        """SQLite also takes a text in double quotes."""
        return not isinstance(node, exp.Column) or node.name.lower() in self._table.identifiers

    def _literal(self, node: exp.Expr) -> float | str:
        if isinstance(node, _TRANSPARENT):
            return self._literal(node.this)
        if node.is_number:
            return float(node.to_py())
        if isinstance(node, exp.Literal | exp.Column):
            return node.name
        raise DoubtError


def _call(name: str, *operands: Term) -> Term:
    types = set(map(type_of, operands))
    if len(set(operands)) < len(operands):
        raise DoubtError
    if name == "-" and types == {Type.DATE}:
        return Call("days", operands)
    if name == "year" and types == {Type.NUMBER}:  # of a column of years
        return operands[0]
    allowed = (
        {Type.DATE}
        if name in DATE_PARTS
        else {Type.DATE, Type.NUMBER}
        if name in ("min", "max")
        else {Type.NUMBER}
        if name in ("sum", "avg", "median", "abs", *_ARITHMETIC.values())
        else set()
    )
    if not types <= allowed or (is_aggregate(Call(name)) and any(map(is_aggregate, operands))):
        raise DoubtError
    return Call(name, operands)


def _compared(term: Term, operator: str, values: list[float | str]) -> Iterator[Filter]:
    """The values get the type of the term."""
    texts = [value if isinstance(value, str) else f"{value:.15g}" for value in values]
    if texts == [""]:
        yield Filter(term, "blank" if operator == "in" else "filled")
    elif type_of(term) is Type.TEXT:
        if operator[0] in "<>":
            raise DoubtError
        yield Filter(term, operator, tuple(texts))
    elif type_of(term) is Type.NUMBER:
        if operator in ("has", "lacks"):
            raise DoubtError
        yield Filter(term, operator, tuple(_number(text, term) for text in texts))
    elif all(re.fullmatch(r"\d{4}", text) for text in texts):
        yield Filter(Call("year", (term,)), "in" if operator == "has" else operator, tuple(map(float, texts)))
    elif operator in ("in", "has") and (month := re.fullmatch(r"(\d{4})-(\d\d)", " ".join(texts))):
        yield from (Filter(Call(part, (term,)), "in", (float(month[at]),)) for at, part in ((1, "year"), (2, "month")))
    elif all(re.match(r"\d{4}-\d\d-\d\d", text) for text in texts) and operator != "lacks":
        yield Filter(term, "in" if operator == "has" else operator, tuple(text[:10] for text in texts))
    else:
        raise DoubtError


def _number(text: str, term: Term) -> float:
    if text.title() in (names := _NAMED_PARTS.get(term.name, []) if isinstance(term, Call) else []):
        return float(names.index(text.title()))
    try:
        return float(text.replace(",", "").strip("$€£% "))
    except ValueError:
        raise DoubtError from None


def _one(filters: Iterator[Filter]) -> list[Filter]:
    if len(found := list(filters)) != 1:
        raise DoubtError
    return found


def _either(filters: list[Filter]) -> Filter:
    if len({each.term for each in filters}) > 1 or {each.operator for each in filters} - {"in", "has"}:
        raise DoubtError
    return replace(filters[0], values=tuple(value for each in filters for value in each.values))


def _is_extreme(term: Term) -> bool:
    return isinstance(term, Call) and term.name in ("min", "max")


def _ranked_by(plan: Plan, extreme: Call) -> Plan:
    shown = tuple(each for each in plan.shown if each != extreme)
    return replace(
        plan, shown=shown, order=extreme.operands[0], descending=extreme.name == "max", limit=plan.limit or 1
    )


def _settled(plan: Plan, table: Table) -> Plan:
    """One form for what SQL can say in several, with no column whose value would be that of an arbitrary row."""
    plan = replace(plan, filters=tuple(dict.fromkeys(plan.filters)))
    fixed = [Call("distinct", (each.term,)) for each in plan.filters if each.operator == "in" and not each.values[1:]]
    plan = replace(plan, shown=tuple(COUNT if each in fixed else each for each in plan.shown))
    aggregates = [term for term in plan.terms if is_aggregate(term)]
    plain = tuple(term for term in plan.shown if not is_aggregate(term))
    if len(set(aggregates)) == 1 and _is_extreme(extreme := aggregates[0]) and not plan.groups:
        assert isinstance(extreme, Call)
        return _ranked_by(plan, extreme)
    if not aggregates:
        if plan.order is not None and plan.order not in plan.groups or plan.groups == (table.label,):  # noqa: RUF021
            plan = replace(plan, groups=())
        elif plan.groups:
            plan = replace(plan, shown=plan.groups)
    else:
        plan = replace(plan, groups=plan.groups or plain)
        if not plan.groups:
            plan = replace(plan, order=None, limit=None)
        elif plan.order is not None and not is_aggregate(plan.order) and plan.order not in plan.groups:
            raise DoubtError
        plan = replace(plan, shown=tuple(dict.fromkeys([*plan.groups, *aggregates])))
    if not any(isinstance(term, Column | Call) for term in plan.shown) and plan.order is None:
        raise DoubtError
    return plan
