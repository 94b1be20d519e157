import { type Plugin, refusal } from '../plugin.ts';

export const alwaysAdmit: Plugin = { name: 'AlwaysAdmit', steps: () => ({}) };

export const alwaysDeny: Plugin = {
  name: 'AlwaysDeny',
  steps: () => ({
    mutate: [
      {
        run(request) {
          throw refusal(request, 'admission control is denying all modifications');
        },
      },
    ],
  }),
};
