"""Python functions as steps and operators.

symbols     calls the function on stand-ins, and writes what it does on a tape
vocabulary  is all that such a function may use
inference   gives each entry of the tape its shape and type, as the framework would
lowering    tells lanes from the axes inside one, and turns the tape into a graph
graph       is code on a lane's few numbers, with its derivatives and its C text
kernels     wraps that text as a step or an operator, forward or backward
launch      lays the arrays out for a kernel, and runs it
loops       and operators are what the public functions do when they are given a function
"""
