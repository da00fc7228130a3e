package com.aparapi.annotation;

import java.lang.annotation.Documented;

/** Marks a declaration that may still change or go. */
@Documented
public @interface Experimental {}
