"""The formulas of `define` and `where`, whose symbols are the columns of a table."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import sympy as sp
from sympy.core.function import AppliedUndef

from symrates.errors import InputError
from symrates.measure.model.arrays import Program
from symrates.measure.table import Table, read_table
from symrates.measure.table.header import loosely
from symrates.problem.evaluate import Evaluator
from symrates.problem.messages import at, shown, suggestion
from symrates.problem.names import plain_name
from symrates.problem.nodes import comparisons, node, rebuilt
from symrates.problem.operators import BigO
from symrates.problem.plain import plain
from symrates.problem.reading import Reader

_QUOTED = re.compile(r"""(?<==)\s*(?:'([^']*)'|"([^"]*)")""")


class Columns:
    """A column titled `model size` is the symbol `model_size`, and `λ` is `lambda`."""

    def __init__(self, define: Mapping[Any, Any] | None, where: Any) -> None:
        if define is not None and not isinstance(define, Mapping):
            raise InputError('define must map names to formulas, as in {"D": "C/(6*N)"}')
        self._reader = Reader()
        #: The titles of the table, once it has been read.
        self.titles: list[str] = []
        with at("define"):
            entries = {self._reader.head(name): entry for name, entry in (define or {}).items()}
        words = self._reader.vocabulary
        words.defined = {head.name for head in entries if head.is_Symbol}
        words.functions = {head.name: len(head.args) for head in entries if not head.is_Symbol}
        bodies = {}
        for head, entry in entries.items():
            with at("define", head.name):
                bodies[head] = self._reader.formula(entry).written
        self._names = Evaluator(bodies)
        #: The `define` names without arguments. Calls of the others are written out.
        self.definitions: dict[str, sp.Basic] = {}
        for head in filter(lambda head: head.is_Symbol, bodies):
            with at("define", head.name):
                self._names.outline(head)  # refuses a circle of names
                self.definitions[head.name] = self._without_calls(bodies[head])
        #: The quoted text in the conditions, by the name that stands for it there.
        self._texts: dict[str, str] = {}
        conditions = where if isinstance(where, list | tuple) else [] if where is None else [where]
        with at("where"):
            self._conditions = [
                (str(entry), self.formula(self._unquoted(entry), condition=True))
                for entry in conditions
            ]

    def formula(self, entry: Any, *, condition: bool = False) -> sp.Basic:
        tree = self._reader.formula(entry, condition=condition).written
        self._names.outline(tree)
        return self._without_calls(tree)

    def read(
        self,
        source: Any,
        names: Sequence[Any],
        decimal: str | None,
        *,
        by: Any = None,
        symbols: Collection[str] = (),
    ) -> Table:
        """The selected rows, with the columns or definitions `names`.

        Those of the `symbols` that are columns are read too, and stand under their own names.
        """
        defined = [str(name) for name in names if plain_name(str(name)) in self.definitions]
        trees = [tree for _, tree in self._conditions]
        trees += [self.definitions[plain_name(name)] for name in defined]
        needed = {x for tree in trees for x in Program(tree, self.definitions).names}
        loose = set(map(loosely, needed))
        labels = [test.lhs.name for tree in trees for test in self._text_tests(tree)]

        def is_used(title: str) -> bool:
            self.titles.append(title)
            return plain_name(title) in {*symbols, *needed} or loosely(title) in loose

        given = [name for name in names if str(name) not in defined]
        labels += [] if by is None else [by]
        table = read_table(source, given, decimal, labels=labels, others=is_used)
        self.titles += map(str, given)
        if clash := self.definitions.keys() & set(map(plain_name, self.titles)):
            raise InputError(f"define {min(clash)}: the table has such a column; use another name")
        columns = dict(table.columns)
        for symbol in sorted({*symbols, *needed} - columns.keys()):
            titles = [title for title in table.columns if plain_name(title) == symbol]
            if not titles and symbol not in symbols:  # a constant c is not a column C
                titles = [title for title in table.columns if loosely(title) == loosely(symbol)]
            if len(titles) > 1:
                raise InputError(f"{symbol} may be {' or '.join(map(shown, titles))}: rename one")
            if titles:
                columns[symbol] = table.columns[titles[0]]
        table = replace(table, columns=columns)
        for text, tree in self._conditions:
            with at("where"):
                table = self._selected(table, text, tree)
        for name in defined:
            with at("define", name):
                column = self._evaluated(table, self.definitions[plain_name(name)])
            table = replace(table, columns={**table.columns, name: column.astype(float)})
        return table

    def _without_calls(self, tree: sp.Basic) -> sp.Basic:
        if isinstance(tree, AppliedUndef) and (body := self._names.meaning(tree)) is not None:
            return self._without_calls(body)
        if isinstance(tree, BigO):
            raise InputError(
                f"{shown(plain(tree))} hides its constant: write it out, as in A*(...)"
            )
        return rebuilt(tree, self._without_calls)

    def _unquoted(self, entry: Any) -> Any:
        def named(quoted: re.Match[str]) -> str:
            name = f"Quoted{len(self._texts)}"
            self._texts[name] = " ".join((quoted[1] or quoted[2] or "").split())
            return f" {name}"

        return _QUOTED.sub(named, entry) if isinstance(entry, str) else entry

    def _text_tests(self, tree: sp.Basic) -> list[sp.Basic]:
        """Comparisons such as `method = ridge`, whose right side may be text."""
        return [
            test
            for test in comparisons(tree)
            if test.rel_op in ("==", "!=")
            and all(side.is_Symbol and side.name not in self.definitions for side in test.args)
        ]

    def _selected(self, table: Table, text: str, tree: sp.Basic) -> Table:
        matches: dict[str, Any] = {}
        stand_ins = {}
        for test in self._text_tests(tree):
            if test.rhs.name not in table.columns:
                word = self._texts.get(test.rhs.name, test.rhs.name)
                cells = table.labels[test.lhs.name]
                if not (found := cells == word).any():
                    hint = suggestion(word, map(shown, dict.fromkeys(cells)), "values")
                    raise InputError(f"{test.lhs} is {shown(word)} in no row{hint}")
                matches[name := f"Match{len(matches)}"] = found
                stand_ins[test] = node(test.func, [sp.Symbol(name), sp.S.One])

        def with_stand_ins(part: sp.Basic) -> sp.Basic:
            if part.func in (sp.And, sp.Or):
                return node(part.func, [with_stand_ins(arg) for arg in part.args])
            return stand_ins.get(part, part)

        tree = with_stand_ins(tree)
        inputs = {**table.columns, **{name: found * 1.0 for name, found in matches.items()}}
        fails = ~self._evaluated(replace(table, columns=inputs), tree).astype(bool)
        missing = np.zeros(len(table), dtype=bool)
        for name in Program(tree, self.definitions).names:
            missing |= np.isnan(inputs[name])
        table = table.without(fails & missing, f"{shown(text)} lacks a number")
        return table.without(fails[~(fails & missing)], f"{shown(text)} does not hold")

    def _evaluated(self, table: Table, tree: sp.Basic) -> Any:
        program = Program(tree, self.definitions)
        for name in program.names:
            if name in self._texts:
                raise InputError("text can only be compared with a column, as in method = 'ridge'")
            if name not in table.columns:
                hint = suggestion(name, map(plain_name, self.titles), "columns")
                raise InputError(f"no column is named {shown(name)}{hint}")
        return np.broadcast_to(program.values(table.columns)[-1], len(table))
