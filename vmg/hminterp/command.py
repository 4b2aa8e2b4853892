import argparse


def add_stages(stages: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    pass
