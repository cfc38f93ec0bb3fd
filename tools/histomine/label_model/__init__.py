"""Does the image predict a mutation, a subtype or another clinical label?"""
