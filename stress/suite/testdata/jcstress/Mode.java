package org.openjdk.jcstress.annotations;

public enum Mode { Continuous, Termination }
