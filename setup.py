"""Hands the requirements in settings.ini to setuptools. The rest is in pyproject.toml."""

from configparser import ConfigParser

from setuptools import setup

settings = ConfigParser()
settings.read("settings.ini", encoding="utf-8")

setup(
    install_requires=settings["requirements"]["install"].split(),
    extras_require={name: needs.split() for name, needs in settings["extras"].items()},
)
