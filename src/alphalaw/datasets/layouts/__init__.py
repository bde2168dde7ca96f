"""The file layouts that are told apart by their columns. The first that fits is used."""

from alphalaw.datasets.layouts import arc, gpqa, mmlu_pro, own, theoremqa

LAYOUTS = [arc.LAYOUT, mmlu_pro.LAYOUT, theoremqa.LAYOUT, gpqa.LAYOUT, own.LAYOUT]
