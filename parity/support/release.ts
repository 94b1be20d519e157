import { reference, releaseOf } from '../../bench/subject.ts';
import { Catalog, CURRENT_RELEASE, type Release } from '../../src/releases/catalog.ts';

const theirs = reference();

/** Of the kube-apiserver on the PATH. */
export const release = theirs ? (releaseOf(theirs) as Release) : CURRENT_RELEASE;
/** What that release has by default. A generator draws nothing that it lacks. */
export const { features } = new Catalog(release);
