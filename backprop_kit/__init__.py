"""Exercises, marking and diagnosis for the perceptron, recall and backpropagation."""
