import { join } from 'node:path';
import { operatorSuite } from '../support/operator.ts';
import { cached, must } from '../support/programs.ts';

const COPY_DEPENDENCIES = 'org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies';

export const fabric8 = operatorSuite(async () => {
  const source = import.meta.dirname;
  const jars = await cached(source, 'pom.xml', (folder) =>
    must(['mvn', '--batch-mode', '--quiet', COPY_DEPENDENCIES, `-DoutputDirectory=${folder}`], { cwd: source }),
  );
  return ['java', '-XX:TieredStopAtLevel=1', '--class-path', join(jars, '*'), join(source, 'Operator.java')];
});
