package org.openjdk.jcstress.annotations;

public enum Expect { ACCEPTABLE, ACCEPTABLE_INTERESTING, FORBIDDEN }
